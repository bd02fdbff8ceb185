FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.14.0
ENV UV_PROJECT_ENVIRONMENT=/opt/keytrack UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# The libraries get a layer of their own, which a change to Keytrack doesn't rebuild.
COPY pyproject.toml uv.lock README.md ./
RUN uv sync --frozen --no-dev --no-install-project
COPY engine engine
COPY service service
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.11-slim-bookworm
# The preview draws labels in Chinese, Japanese, Korean and Greek with this font.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends fonts-wqy-microhei \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home keytrack && install -d -o keytrack -g keytrack /data
COPY --from=build /opt/keytrack /opt/keytrack
# numba needs a cache that it can write to. It compiles again on a CPU other than the build's.
ENV PATH=/opt/keytrack/bin:$PATH KEYTRACK_DATA=/data NUMBA_CACHE_DIR=/home/keytrack/numba
USER 1000:1000
WORKDIR /home/keytrack
RUN python -c "from engine.run import warm_up; warm_up()"
EXPOSE 8000
ENTRYPOINT ["keytrack"]
CMD ["serve", "--host", "0.0.0.0"]
