#!/bin/sh
# Runs the Windows build's tests under Wine, from the repository's root:
#
#   internal/platform/process/wine.sh [go test's flags and packages]
#
# It needs Debian's wine, wine64 and binutils. For the tests of batch files, set
# WINEPATH to a folder with Node.js for Windows. Wine has its own cmd.exe and no
# PowerShell, console or keyring of Windows, so a pass proves little of those.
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

[ $# -gt 0 ] || set -- ./internal/platform/process
GOOS=windows GOARCH=amd64 go test -exec wine "$@"
