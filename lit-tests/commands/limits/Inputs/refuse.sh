# Runs a command that must fail, under a cap on memory.
ulimit -v 2000000
! "$@" 2>&1
