# From the repository's root: docker build -f deploy/Dockerfile -t IMAGE .
# OpenTimelineIO has no wheel for this Python, and the slim image has no compiler.
FROM python:3.14 AS compiled
RUN CMAKE_ARGS=-DPYTHON_EXECUTABLE=/usr/local/bin/python pip wheel --no-deps --wheel-dir /wheels opentimelineio

FROM python:3.14-slim
COPY --from=compiled /wheels /src/wheels
COPY pyproject.toml README.md /src/
COPY plotreel /src/plotreel
COPY services /src/services
RUN pip install --no-cache-dir /src/wheels/*.whl "/src[gpu,kubernetes,otio,postgres,qdrant,s3,train]" nvidia-cuda-runtime-cu12 \
    && rm -r /src
# The writer's CUDA build, from its makers. It may not load without a driver, so only the GPU overlay puts it on the path.
# Their CUDA 13.2 build would not run on an A100 or H100 with driver 580, which is all that torch needs.
RUN pip install --no-cache-dir --no-deps --target /opt/writer-cuda xllamacpp \
    --index-url https://xorbitsai.github.io/xllamacpp/whl/cu128
# Some clusters, such as GKE, mount the driver in /usr/local/nvidia and leave it to the image to look there.
ARG NVIDIA=/usr/local/lib/python3.14/site-packages/nvidia
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/nvidia/lib:$NVIDIA/cublas/lib:$NVIDIA/cuda_runtime/lib \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility,video PYTHONUNBUFFERED=1
RUN useradd --uid 10001 --create-home plotreel
USER 10001
ENTRYPOINT ["plotreel"]
