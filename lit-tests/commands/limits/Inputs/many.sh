many() { yes "$1" | head -n "${2:-50000}" | tr -d '\n'; }
