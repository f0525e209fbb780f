# scripts/bench compiles these itself, once with each library.
EXTRA_DIST += bench/harness.c bench/harness.h bench/kernels.h bench/measure.c bench/one_sided.c \
	bench/collective.c bench/threads.c bench/floor.c bench/distance.c bench/distance.h \
	bench/waiting.c bench/large_blocks.c bench/many_targets.c bench/totals.c \
	bench/bulk.c bench/bulk.h bench/loops.c bench/background.c bench/device_put.c \
	bench/driver/__init__.py bench/driver/__main__.py bench/driver/chart.py bench/driver/jobs.py \
	bench/driver/libraries.py bench/driver/page.py bench/driver/processes.py \
	bench/driver/publish.py bench/driver/report.py bench/driver/results.py bench/driver/rows.py
