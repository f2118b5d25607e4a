clients:
- issuer: https://ehr.example.org
  jwks_file: keys.json
database_url: sqlite:///delirium-cds.db
fhir:
  folder: drop
public_url: https://cds.example.org
rules:
  our_tree: supporting
wards:
- id: 4-west
  location: Location/4w
  name: 4 West
  staff_groups:
  - west
