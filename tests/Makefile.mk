# The tests use Symheap as its users do, installed: here, under stage/ in the build folder.
.PHONY: stage
stage: all
	@$(MAKE) -s install DESTDIR="$(abs_builddir)/stage-root" >stage.log 2>&1 || { cat stage.log; exit 1; }
	@ln -sfn "stage-root$(prefix)" stage

# Everything that tests/run needs.
.PHONY: test-programs
test-programs: stage
	@$(MAKE) -s $(check_PROGRAMS) $(check_LTLIBRARIES)

# TEST_FILES="pattern..." runs only the test files whose path contains a pattern.
check-local: test-programs
	"$(srcdir)/tests/run" "$(abs_builddir)" $(TEST_FILES)

clean-local:
	rm -rf stage stage-root stage.log test-work
