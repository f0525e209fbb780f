#!/usr/bin/env bash
# For make dist: copies the headers of a library that TREE's sources need, and their licence, to
# TREE/bundled/NAME. configure falls back on them where only the library itself is installed.
#
#   bundle_headers.sh TREE NAME COMPILER [FLAG...]
set -euo pipefail
tree=$1 name=$2
shift 2

# The compiler knows what each header includes in turn, and from which folder.
headers=$(grep -rhE --include='*.[ch]' "^#include <${name}[._/]" "$tree" | sort -u |
    "$@" -D_GNU_SOURCE -M -x c - | tr ' ' '\n' | grep -E "/$name(/.*|[^/]*)\.h$" | sort -u)
folder=$(dirname "$(grep -m 1 "/$name\.h$" <<<"$headers")")

licences=("$folder/LICENSE" "$folder"/../share/{doc,licenses}/"$name"/{LICENSE,COPYING})
[[ $folder != /usr/include* && $folder != /usr/lib* ]] ||
    licences+=("/usr/share/doc/lib$name-dev/copyright" /usr/share/licenses/"$name"*/{LICENSE,COPYING})
for licence in "${licences[@]}"; do
    [[ -f $licence ]] || continue
    install -D -m 644 "$licence" "$tree/bundled/$name/LICENSE"
    while read -r header; do
        path=${header#"$folder"/}
        # Debian keeps the generated ones in a folder for the architecture.
        [[ $path == "$name"* ]] || path=$name/${header##*/"$name"/}
        install -D -m 644 "$header" "$tree/bundled/$name/$path"
    done <<<"$headers"
    exit
done
echo "warning: found no licence for the headers in $folder, so the tarball goes without them" >&2
