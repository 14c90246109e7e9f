# From the repository's root: docker build -f deploy/Dockerfile -t IMAGE .
FROM python:3.11-slim
COPY pyproject.toml constraints.txt README.md /src/
COPY plotreel /src/plotreel
COPY services /src/services
# CTranslate2 needs CUDA 12's cuBLAS, whichever version torch brings.
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src nvidia-cublas-cu12 && rm -r /src
ENV LD_LIBRARY_PATH=/usr/local/lib/python3.11/site-packages/nvidia/cublas/lib PYTHONUNBUFFERED=1
RUN useradd --uid 10001 --create-home plotreel
USER 10001
ENTRYPOINT ["plotreel"]
