# Put the site folder at ./site, with `database_url: postgresql://delirium@database/delirium`, readable by uid 1000.
# Set DATABASE_PASSWORD, and put a TLS proxy in front of port 8000.
x-product: &product
  build: {context: .., dockerfile: Containerfile}
  environment: {PGPASSWORD: "${DATABASE_PASSWORD:?}"}
  volumes: ["./site:/site:ro"]
  read_only: true
  tmpfs: [/tmp]
  restart: unless-stopped
  depends_on: {database: {condition: service_healthy}}

services:
  web:
    <<: *product
    ports: ["127.0.0.1:8000:8000"]
  schedule:
    <<: *product
    command: [schedule]
  database:
    image: postgres:17
    environment: {POSTGRES_USER: delirium, POSTGRES_PASSWORD: "${DATABASE_PASSWORD:?}"}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck: {test: [CMD, pg_isready, --host, 127.0.0.1, --username, delirium], interval: 5s}
    restart: unless-stopped

volumes:
  database:
