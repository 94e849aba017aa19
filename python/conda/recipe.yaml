# From the root of a clone: rattler-build build --recipe python/conda -c conda-forge --variant python=3.12
package:
  name: warpbook
  version: ${{ env.get("WARPBOOK_VERSION", default="0") }}

source:
  path: ../..

build:
  script:
    - go run ./cmd/release -dir dist -only here v${{ env.get("WARPBOOK_VERSION", default="0") }}
    - python -m pip install --no-index --no-deps --find-links dist warpbook
  dynamic_linking:
    binary_relocation: false

requirements:
  build:
    - go >=1.26
    - if: linux
      then: ${{ compiler("c") }}
  host:
    - pip
    - python
  run:
    - python

tests:
  - script:
      - warpbook version

about:
  summary: A Jupyter kernel for learning the CUDA execution model, with or without a GPU
  license: BSD-3-Clause
  license_file: LICENSE
