/* Which PEs share a host, as PMI launchers tell it in the key PMI_process_mapping. */
#ifndef SH_RUNTIME_JOB_PMI_HOSTS_H
#define SH_RUNTIME_JOB_PMI_HOSTS_H

/* `mapping` is "(vector,(FIRST HOST,HOSTS,PES ON EACH),...)". The blocks deal out the PEs in order,
 * again and again. Returns the PEs of `me`'s host in rising order, for the caller to free, or NULL
 * if the text has another form. */
int *sh_pmi_host_pes(const char *mapping, int me, int npes, int *count);

#endif
