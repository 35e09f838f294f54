# The limits of each quality figure: [least, most], null for none. A scan past one is flagged.
# A study replaces single limits under `imaging.limits` in its config.yaml. docs/imaging.md defines the figures.
limits:
  t1:
    coverage: [0.95, null]
    mask_ml: [900, 2300]
    registration: [0.6, null]
    likeness: [0.2, null]
    grey_to_white: [null, 0.95]
    stretch: [null, 1.4]
    contrast: [2.2, null]
    folding: [null, 0.002]
  amyloid: &pet
    coverage: [0.85, null]
    registration: [0.35, null]
    fluid_to_white: [null, 1.2]
    motion: [null, 8]
  tau: *pet
  fdg: {<<: *pet, grey_to_white: [1, null]}
  t2star: &mri
    coverage: [0.85, null]
    registration: [0.35, null]
    fluid_to_white: [0.55, null]
  fmri: {<<: *mri, minutes: [4, null], motion: [null, 0.5]}
  dwi: {<<: *mri, motion: [null, 4], white_fa: [0.2, 0.7]}
  asl: {pairs: [20, null], coverage: [0.7, null], registration: [0.35, null], motion: [null, 1]}

reasons:
  coverage: part of the brain is outside the field of view
  mask_ml: the brain mask has an implausible size
  registration: the registration is poor
  likeness: the contrast is not that of this modality
  stretch: the registration distorts the head
  folding: the warp folds
  contrast: grey and white matter can hardly be told apart
  grey_to_white: the contrast is not that of this modality
  fluid_to_white: the contrast is not that of this modality
  white_fa: the anisotropy of white matter is implausible
  motion: the head moved too much
  minutes: too short for connectivity
  pairs: too short for connectivity
