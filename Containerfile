FROM python:3.13-slim
RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt "/source[postgres]" \
    && useradd --uid 1000 delirium
USER delirium
ENV DELIRIUM_CDS_SITE=/site
EXPOSE 8000
ENTRYPOINT ["delirium-cds"]
CMD ["serve", "--host", "0.0.0.0"]
