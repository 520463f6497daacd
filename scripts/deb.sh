#!/usr/bin/env bash
# Packs a tree that `make install PREFIX=/usr` filled. usage: scripts/deb.sh TREE VERSION FOLDER
set -euo pipefail
umask 022

tree=$1 version=$2 folder=$3
doc=$tree/usr/share/doc/gpubench
maintainer="${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@$(uname -n)}>"
glibc=$(objdump -p "$tree/usr/bin/gpubench" | grep -oP 'GLIBC_\K[0-9.]+' | sort -V | tail -n 1)

gzip -9n "$tree/usr/share/man/man1/gpubench.1"
{ cat "$doc/LICENSE" && echo && cat "$doc/NOTICE"; } > "$doc/copyright"
rm "$doc/LICENSE" "$doc/NOTICE"

mkdir "$tree/DEBIAN"
cat > "$tree/DEBIAN/control" << END
Package: gpubench
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$tree/usr" | cut -f 1)
Depends: libc6 (>= $glibc)
Section: utils
Priority: optional
Description: check that an NVIDIA GPU is clean, correct and fast
 Scrubs and tests GPU memory, burns in with checked matrix products, solves
 linear systems and gives a scheduler one verdict for each GPU. Every figure
 comes from a run whose answer was verified. It needs NVIDIA's driver.
END
(cd "$tree" && find usr -type f -exec md5sum {} + > DEBIAN/md5sums)
chmod 755 "$tree"
dpkg-deb --root-owner-group --build "$tree" "$folder"
