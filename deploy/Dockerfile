# From the repository's root: docker build -f deploy/Dockerfile -t IMAGE .
# OpenTimelineIO has no wheel for this Python, and the slim image has no compiler.
FROM python:3.14 AS compiled
RUN CMAKE_ARGS=-DPYTHON_EXECUTABLE=/usr/local/bin/python pip wheel --no-deps --wheel-dir /wheels opentimelineio

FROM python:3.14-slim
COPY --from=compiled /wheels /src/wheels
COPY pyproject.toml README.md /src/
COPY plotreel /src/plotreel
COPY services /src/services
# CTranslate2 needs CUDA 12's cuBLAS, whichever version torch brings.
RUN pip install --no-cache-dir /src/wheels/*.whl "/src[kubernetes,otio,postgres,qdrant,s3,train]" nvidia-cublas-cu12 && rm -r /src
ENV LD_LIBRARY_PATH=/usr/local/lib/python3.14/site-packages/nvidia/cublas/lib PYTHONUNBUFFERED=1
RUN useradd --uid 10001 --create-home plotreel
USER 10001
ENTRYPOINT ["plotreel"]
