#!/usr/bin/env bash
# Contexts in great numbers.
source "$SOURCE/tests/lib/harness.sh"

check "half a million contexts end in the order of their creation" passes shm 1 oldest_first.c
