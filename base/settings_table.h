/* Every setting: X(field, name, kind, default, choices, help).
 * A choice's index in its list is its value, so the lists follow the enums in settings.h. */
#ifndef SH_BASE_SETTINGS_TABLE_H
#define SH_BASE_SETTINGS_TABLE_H

/* clang-format off */
#define SH_SETTINGS(X) \
    X(symmetric_size, "SHMEM_SYMMETRIC_SIZE", SIZE, "", "", \
      "Size of each PE's heap, such as 512m or 1.5g. Unset, the heap grows as needed.") \
    X(version, "SHMEM_VERSION", PRESENCE, "", "", \
      "Print the library's version at start-up.") \
    X(info, "SHMEM_INFO", PRESENCE, "", "", \
      "Print every setting at start-up.") \
    X(debug, "SHMEM_DEBUG", PRESENCE, "", "", \
      "Print what the library chooses, and why.") \
    X(backend, "SYMHEAP_BACKEND", CHOICE, "auto", "auto, mmap, posix, file, sysv, verbs, xpmem", \
      "The kind of memory behind the heap.") \
    X(huge_pages, "SYMHEAP_HUGE_PAGES", CHOICE, "auto", "auto, require, off", \
      "Whether the heap and large globals use huge pages; require applies to the heap only.") \
    X(base, "SYMHEAP_BASE", ADDRESS, "", "", \
      "The heap's address. The job stops if any PE cannot have it.") \
    X(file_dir, "SYMHEAP_FILE_DIR", TEXT, "", "", \
      "The directory of the file back end. Unset, TMPDIR or /tmp.") \
    X(verbs_device, "SYMHEAP_VERBS_DEVICE", TEXT, "", "", \
      "The RDMA device of the verbs back end, as NAME or NAME:PORT. Unset, the first active one.") \
    X(transport, "SYMHEAP_TRANSPORT", CHOICE, "auto", "auto, ucx, ofi", \
      "What carries traffic between nodes. auto takes the one that suits the RDMA device, and " \
      "UCX if there is none.") \
    X(transport_module, "SYMHEAP_TRANSPORT_MODULE", TEXT, "", "", \
      "The path of a transport module to load instead, for developing and testing transports.") \
    X(pes_per_node, "SYMHEAP_PES_PER_NODE", COUNT, "", "", \
      "Treat each N PEs of a host as a node of their own; 1 sends everything over the network.") \
    X(batch, "SYMHEAP_BATCH", SWITCH, "on", "", \
      "Gather small operations between nodes into batches.") \
    X(peer_timeout, "SYMHEAP_PEER_TIMEOUT", SECONDS, "60", "", \
      "End the job when a remote PE leaves a message unanswered this long; 0 waits for ever.") \
    X(stack_size, "SYMHEAP_STACK_SIZE", SIZE, "256k", "", \
      "The stack of each iteration of shmemx_forall.") \
    X(check, "SYMHEAP_CHECK", SWITCH, "off", "", \
      "Stop at the first misuse of the interface (oshrun --check).") \
    X(check_races, "SYMHEAP_CHECK_RACES", SWITCH, "off", "", \
      "Stop at the first two accesses that nothing orders (oshrun --check-races).") \
    X(keep_going, "SYMHEAP_KEEP_GOING", SWITCH, "off", "", \
      "Have those two checks report each distinct finding and go on (oshrun --keep-going).") \
    X(hang_timeout, "SYMHEAP_HANG_TIMEOUT", SECONDS, "0", "", \
      "Report where every PE is, and stop, when one is blocked or polls in vain this long (oshrun --hang-timeout).") \
    X(profile, "SYMHEAP_PROFILE", TEXT, "", "", \
      "Write a profile to this HTML file (oshrun --profile).") \
    X(timeline, "SYMHEAP_TIMELINE", SWITCH, "off", "", \
      "Write a timeline for Perfetto beside the profile (oshrun --timeline).") \
    X(cc, "SYMHEAP_CC", TEXT, "", "", \
      "The C compiler that oshcc runs. Unset, the one that built Symheap.") \
    X(cxx, "SYMHEAP_CXX", TEXT, "", "", \
      "The C++ compiler that oshc++ runs. Unset, the one found when Symheap was built.") \
    X(fc, "SYMHEAP_FC", TEXT, "", "", \
      "The Fortran compiler that oshfort runs. Unset, the one found when Symheap was built.") \
    X(prterun, "SYMHEAP_PRTERUN", TEXT, "", "", \
      "The prterun that oshrun hands jobs of several hosts to. Unset, the one on PATH.")
/* clang-format on */

#endif
