#!/bin/sh
# The gate after the canary wave: any exit code but 0 stops the rollout.
# This one only insists that the canary is a single account. A real one would also query its alarms.
set -eu

case "$STACKFLEET_ACCOUNTS" in
  *,*)
    echo "the canary wave holds several accounts: $STACKFLEET_ACCOUNTS"
    exit 1
    ;;
esac
echo "canary $STACKFLEET_ACCOUNTS in $STACKFLEET_REGIONS"
