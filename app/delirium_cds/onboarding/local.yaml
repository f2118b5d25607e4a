# yaml-language-server: $schema=../schemas/mapping.schema.json
#
# What you write here is added to the shipped mappings. `delirium-cds coverage` shows what they miss, and
# docs/mappings.md shows every form.

# asa_class:
#   codes: ["https://ehr.example.org/flowsheet|1042"]
# frailty:
#   codes: ["https://ehr.example.org/flowsheet|2210"]
#   answers: {Fit: robust, Vulnerable: pre_frail}
# icu_admission:
#   names: [SICU, "* Intensive Care *"]
