# What Prometheus needs to watch assay. The token's role is "metrics".
rule_files:
  - assay.rules.yml

scrape_configs:
  - job_name: assay
    authorization:
      credentials_file: assay.token
    static_configs:
      - targets: ["127.0.0.1:8700"]
