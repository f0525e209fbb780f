dist_man_MANS += docs/man/symheap.7 docs/man/shmemx_heap_info.3
dist_man_MANS += docs/man/shmemx_forall.3
dist_man_MANS += docs/man/shmemx_putmem_on_stream.3 docs/man/shmemx_getmem_on_stream.3 \
	docs/man/shmemx_barrier_all_on_stream.3
dist_man_MANS += docs/man/shmemx_alltoallvmem.3 docs/man/shmemx_wtime.3
dist_man_MANS += docs/man/shmemx_alltoall_nb.3 docs/man/shmemx_broadcast_nb.3 \
	docs/man/shmemx_reduce_nb.3 docs/man/shmemx_team_sync_nb.3 \
	docs/man/shmemx_req_test.3 docs/man/shmemx_req_wait.3

check_PROGRAMS += docs/settings_manual
docs_settings_manual_LDADD = base/libbase.la

.PHONY: settings-manual
settings-manual: docs/settings_manual$(EXEEXT)
	docs/settings_manual >"$(srcdir)/docs/settings.md"
	docs/settings_manual man >"$(srcdir)/docs/man/symheap.7"
