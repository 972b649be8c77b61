#!/bin/sh
# Runs the Windows build's tests under Wine, from the repository's root:
#
#   internal/platform/process/wine.sh [go test's flags and packages]
#
# It needs Debian's wine, wine64 and binutils. For the tests of batch files, set
# WINEPATH to a folder with Node.js for Windows, as in Z:\opt\node. Tests that
# build a program cannot run, since Wine has no Go. Wine has its own cmd.exe,
# and no PowerShell, console or keyring of Windows, so a pass proves little of those.
set -eu

WINEPREFIX=$(mktemp -d)
export WINEPREFIX WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
trap 'wineserver --wait; rm -rf "$WINEPREFIX"' EXIT
wine winecfg -v win10

# Go's runtime takes its randomness from a library that Wine 8 lacks.
library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
if [ ! -e "$library" ]; then
	printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$WINEPREFIX/random.def"
	ld -m i386pep --shared -e 0 -o "$library" "$WINEPREFIX/random.def"
fi

# Nor can it delete a file in the newer way, so Go is told to use the older.
source=$(go env GOROOT)/src/internal/syscall/windows/at_windows.go
sed 's/^var TestDeleteatFallback bool/& = true/' "$source" >"$WINEPREFIX/at_windows.go"
printf '{"Replace": {"%s": "%s"}}' "$source" "$WINEPREFIX/at_windows.go" >"$WINEPREFIX/overlay.json"

[ $# -gt 0 ] || set -- ./internal/platform/process
GOOS=windows GOARCH=amd64 go test -overlay "$WINEPREFIX/overlay.json" -exec wine "$@"
