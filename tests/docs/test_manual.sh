#!/usr/bin/env bash
# The manual is true: its generated pages are current, its links lead somewhere, its commands run.
source "$SOURCE/tests/lib/harness.sh"

PAGES=("$SOURCE/README.md" "$SOURCE"/docs/*.md)

settings_are_current() {
    "$BUILD/docs/settings_manual" | diff - "$SOURCE/docs/settings.md"
    "$BUILD/docs/settings_manual" man | diff - "$SOURCE/docs/man/symheap.7"
}

links_and_paths_exist() {
    local page target
    for page in "${PAGES[@]}"; do
        while read -r target; do
            [[ -e $(dirname "$page")/$target ]] || fail "$page links to $target"
        done < <(grep -oP '\]\(\K(?!https?:)[^)#]+' "$page")
        while read -r target; do
            compgen -G "$SOURCE/$target" >/dev/null || fail "$page names $target"
        done < <(grep -oP '\x60\K(base|bench|docs|examples|launcher|memheap|runtime|scripts|sshmem|tests|tools|transports)/[\w./*-]*' "$page")
    done
}

settings_named_exist() {
    local name
    while read -r name; do
        grep -q "\"$name\"" "$SOURCE/base/settings_table.h" || fail "$name is not a setting"
    done < <(grep -ohP '\bSYMHEAP_[A-Z_]+' "${PAGES[@]}" | sort -u)
}

# Each row of the README's table has its two times and its comparison in one row of the page.
headlines_agree() {
    local ours theirs outcome rows=0
    while IFS='|' read -r _ _ ours theirs outcome _; do
        tr -d '*' <"$SOURCE/docs/performance.md" | grep -F "|$ours" | grep -F "|$theirs" |
            grep -F "|$outcome" >/dev/null || fail "performance.md lacks$ours$theirs$outcome"
        rows=$((rows + 1))
    done < <(grep -E '(faster|slower) \|$' "$SOURCE/README.md")
    ((rows > 0)) || fail "the README has no headline figures"
}

# Blocks marked "sh" run as they stand, in a folder that has the examples. Blocks marked "console"
# need a cluster, a terminal, root or a build, which the packaging and neighbours tests provide.
commands_run() {
    [[ -z $SANITIZER_FLAGS ]] || skip "the manual's commands do not build with a sanitizer"
    ln -s "$SOURCE/examples" examples
    # shellcheck disable=SC2016 # the backquotes are Markdown
    sed -n '/^```sh$/,/^```$/{/^```/!p}' "$1" >commands
    capture limited bash -ex commands
    expect_status 0
}

check "the settings pages are current" settings_are_current
check "links and paths exist" links_and_paths_exist
check "settings that the manual names exist" settings_named_exist
check "the README's figures are those of the performance page" headlines_agree
for page in "${PAGES[@]}"; do
    if grep -q '^```sh$' "$page"; then
        check "the commands of $(basename "$page") run" commands_run "$page"
    fi
done
