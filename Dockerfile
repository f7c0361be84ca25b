ARG PYTHON_IMAGE=python:3.13-slim
FROM ${PYTHON_IMAGE}

ENV PATH=/opt/sichuan/bin:$PATH SICHUAN_CACHE=/var/cache/sichuan
COPY . /src
RUN python3 -m venv /opt/sichuan \
    && pip install --no-cache-dir '/src[delta,monitor]' \
    && install /src/docker/as-owner.sh /usr/local/bin/as-owner \
    && install /src/docker/with-input.sh /usr/local/bin/with-input \
    && install /src/docker/compile-kernels.py /opt/sichuan \
    && rm -rf /src \
    && useradd --create-home --uid 10001 sichuan \
    && install -d -o sichuan "$SICHUAN_CACHE"

USER sichuan
WORKDIR /home/sichuan
# Compile the kernels now, so that a worker starts solving at once.
RUN python /opt/sichuan/compile-kernels.py

ENTRYPOINT ["sichuan"]
