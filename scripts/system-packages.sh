#!/bin/sh
# Install the Debian packages that are missing for `qt`, for `venv`, for the tests of `exports`, or for `wine`.
# Without root, print the command that would.
# Other systems are left alone: there, `rbfstudio` itself names a library that it cannot load.
set -eu
command -v dpkg-query >/dev/null && command -v apt-get >/dev/null || exit 0

case "$1" in
    qt) wanted=$(cat "$(dirname "$0")/../resources/rbfstudio_resources/qt-packages.txt") ;;
    exports) wanted=$(printf '%s\n' gcc libc6-dev libreoffice-calc) ;;
    wine) wanted=$(printf '%s\n' wine wine64 gcc-mingw-w64-x86-64-win32 fonts-dejavu-core) ;;
    venv) wanted=python3-venv ;;
esac

# Newer releases added "t64" to some libraries' names.
installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' | sed -n 's/t64$//; s/^installed //p')
missing=$(echo "$wanted" | grep -vxF "$installed" | xargs)
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ]; then
    apt-get update -qq
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
else
    printf 'Some system packages are missing. If what follows fails, install them with:\n  sudo apt-get install %s\n' "$missing" >&2
fi
