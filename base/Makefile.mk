noinst_LTLIBRARIES += base/libbase.la
base_libbase_la_SOURCES = \
	base/background_wait.c \
	base/copy.c base/copy.h \
	base/cpu.h \
	base/diag.c base/diag.h \
	base/fiber.c base/fiber.h \
	base/iterations.c base/iterations.h \
	base/job.h \
	base/machine.c base/machine.h \
	base/pmi_wire.c base/pmi_wire.h \
	base/polling.c base/polling.h \
	base/range.h \
	base/settings.c base/settings.h base/settings_table.h \
	base/sleepers.c base/sleepers.h \
	base/stack_switch.c base/stack_switch.h \
	base/stacks.c base/stacks.h \
	base/thread.c base/thread.h \
	base/upcalls.h \
	base/wait.c base/wait.h
base_libbase_la_LIBADD = -lm

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/copy tests/unit/settings tests/unit/wait
tests_unit_copy_LDADD = base/libbase.la $(CMOCKA_LIBS)
tests_unit_settings_LDADD = base/libbase.la $(CMOCKA_LIBS)
tests_unit_wait_SOURCES = tests/unit/wait.c base/polling.c base/sleepers.c base/wait.c \
	base/diag.c base/fiber.c base/iterations.c base/stack_switch.c base/stacks.c
tests_unit_wait_CFLAGS = $(AM_CFLAGS)
tests_unit_wait_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=syscall
tests_unit_wait_LDADD = $(CMOCKA_LIBS) -lm
endif
