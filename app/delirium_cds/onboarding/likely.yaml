# Words in the display text of a local code that suggest what it is. Model-labelled; they only draft, never map.
observations:
  asa_class: '\basa\b|anesthesiologists'
  clinical_frailty_scale: 'clinical frailty|\bcfs\b|rockwood'
  frailty: '\bfrail(?!ty scale)|\bfried\b'
  mmse: '\bmmse\b|\bmmst\b|mini.?mental'
  moca: '\bmoca\b|montreal cog'
  mini_cog: 'mini.?cog'
  blood_loss_ml: 'blood loss|\bebl\b|blutverlust'
instruments:
  4at: '\b4.?at\b'
  cam_icu: 'cam.?icu'
  cam: '\bcam\b(?!.?icu)|confusion assessment'
  nu_desc: 'nu.?desc'
  icdsc: '\bicdsc\b'
events:
  start: '(an(a?e|ä)sthe|narkose).*(start|begin)'
  stop: '(an(a?e|ä)sthe|narkose).*(stop|end)'
intensive_care: 'intensiv|icu\b|\bccu\b|critical care'
systems:
  http://hl7.org/fhir/sid/icd-9-cm: 'icd.?9'
  http://www.cms.gov/Medicare/Coding/ICD10: 'icd.?10.*procedure codes|pcs'
  http://hl7.org/fhir/sid/icd-10-cm: 'icd.?10.*diagnosis codes'
  http://snomed.info/sct: 'snomed|\bsct\b'
  http://www.ama-assn.org/go/cpt: '\bcpt'
