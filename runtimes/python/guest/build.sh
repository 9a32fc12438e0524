#!/bin/bash
# Builds the Python images and writes them to ../images. Every step is
# incremental. To run only some of them: build.sh [STEP...]
# shellcheck source-path=SCRIPTDIR

GUEST=$(cd "$(dirname "$0")" && pwd)
. "$GUEST/../../guestkit/toolchain.sh"

SRC=$BUILD_DIR/src
OUT=$BUILD_DIR/python
TOOLS=$BUILD_DIR/python-tools
JOBS=$(nproc)
export BUILD_DIR GUEST SRC OUT TOOLS PATH=$TOOLS/bin:$PATH PYTHONHASHSEED=0 PYTHONDONTWRITEBYTECODE=1

. "$GUEST/recipe/sources.sh"
. "$GUEST/recipe/cpython.sh"
. "$GUEST/recipe/lapack.sh"
. "$GUEST/recipe/packages.sh"
. "$GUEST/recipe/images.sh"

steps=("$@")
[ $# -gt 0 ] || steps=(sources cpython lapack numpy pandas scipy files base_image numpy_image full_image licences)
for step in "${steps[@]}"; do
	echo "python guest: $step"
	"build_$step"
done
