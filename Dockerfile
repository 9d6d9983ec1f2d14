# docs/deploying.md says how to build and run this.
FROM python:3.11-slim-bookworm AS build

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/sourcebook/bin:$PATH
WORKDIR /src
COPY constraints.txt ./
# PyTorch's usual Linux build brings several GB of CUDA libraries.
ARG TORCH_INDEX_URL
RUN python -m venv /opt/sourcebook \
    && pip install -c constraints.txt --no-deps torch \
       --index-url "${TORCH_INDEX_URL:-https://download.pytorch.org/whl/cpu}"

COPY pyproject.toml README.md Home.py .env.example ./
COPY .streamlit/config.toml .streamlit/
COPY core core
COPY data data
COPY docs docs
COPY fixtures fixtures
COPY migrations migrations
COPY pages pages
RUN pip install -c constraints.txt .


FROM python:3.11-slim-bookworm

# The fonts are for PDF exports in other scripts.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-noto-core fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home sourcebook \
    && install -d -o sourcebook -g sourcebook /var/lib/sourcebook /var/cache/sourcebook
COPY --from=build /opt/sourcebook /opt/sourcebook
ENV PATH=/opt/sourcebook/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    SOURCEBOOK_HOME=/var/lib/sourcebook \
    SOURCEBOOK_CACHE=/var/cache/sourcebook \
    HF_HOME=/var/cache/sourcebook/huggingface
USER 10001
WORKDIR /home/sourcebook
VOLUME ["/var/lib/sourcebook", "/var/cache/sourcebook"]
EXPOSE 8501
HEALTHCHECK --interval=15s --timeout=10s --start-period=3m \
    CMD ["python", "-c", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 8501); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["sourcebook"]
CMD ["serve", "--host", "0.0.0.0"]
