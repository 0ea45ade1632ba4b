#!/bin/sh
# Check an installed hamsift, with no extras: it makes a model, learns, judges and filters.
set -eux
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"
export HOME="$folder" XDG_DATA_HOME="$folder"

hamsift classify --text "You have WON a cash prize! Call now to claim your free reward" | grep ^spam

export HAMSIFT_MODEL=model.db
{
    echo label,text
    seq -f "spam,Claim your free cash prize now winner %g" 60
    seq -f "ham,The minutes of meeting %g are attached" 60
} > lessons.csv
hamsift learn lessons.csv
hamsift status --check
hamsift classify --text "Claim your free cash prize now winner" | grep ^spam
hamsift classify --text "The minutes of the meeting are attached" | grep ^ham

# `filter` exits 0 whatever happens, so look for its verdict. The body has no declared charset.
printf 'From: ann@example.org\nSubject: Hello\n\n\317\360\350\342\345\362, \354\350\360\n' |
    hamsift filter | grep -a ^X-Spam-Status
