#!/bin/bash
# render.sh PAGE SUMMARY VERSION <SOURCE
# Prints a page of docs/ as the man page PAGE, such as ekstagd.8.
set -euo pipefail

name=${1%.*} section=${1##*.} summary=$2 version=$3
date=$(date -I -u -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")

# The sed mends what lowdown 1.0 writes: a terminal has no constant-width font, a heading starts a paragraph by itself,
# and whatis wants the name's heading on one line. Options must not be hyphenated, or get typographic dashes.
{ printf '## Name\n\n%s - %s\n\n## Description\n' "$name" "$summary" && tail -n +2; } |
    lowdown -s -Tman --out-no-smarty --nroff-nolinks -M shiftheadinglevelby=-1 -M title="${name^^}" \
        -M section="$section" -M date="$date" -M source="ekstagd $version" |
    sed -z -E -e 's/\\fC|\\f\(C[BI]|\\f\[C[BI]?\]/\\fB/g' -e 's/\n(\.S[HS])\n([^\n]*)(\n\.[LP]P)?/\n\1 \2/g' \
        -e 's/\n\.SH ([^\n]*)/\n.SH \U\1/g' |
    sed -e '/^\./!s/-/\\-/g' -e '/^\.TH /a .nr HY 0\n.nh\n.ad l'
