"""The column names by which tables are understood, in any case and punctuation."""

import re

from daskbio.core.table_layout import name_key

FAMILY_NAMES = ("FID", "family", "family_id", "fam_id", "pedigree")
SAMPLE_NAMES = (
    "IID", "sample_id", "sample", "sample_name", "individual_id", "individual", "ID", "subject_id",
    "subject", "participant_id", "participant", "patient_id", "patient", "eid", "s",
)  # fmt: skip
PHENOTYPE_NAMES = (
    "phenotype", "pheno", "pheno1", "class", "case_control", "is_case", "case", "status", "target",
    "affection", "affected", "disease", "diagnosis", "outcome", "trait", "label", "response", "y",
)  # fmt: skip
SNP_NAMES = ("SNP", "snp_id", "rsid", "marker", "variant_id", "variant", "ID")
CHROM_NAMES = ("chr", "chrom", "chromosome")
POSITION_NAMES = ("pos", "position", "bp")

_COVARIATE = re.compile(
    r"pat|mat|sex|gender|(is)?(fe)?male|age|bmi|smok(e|er|ing)|alcohol|batch|plate|group|cohort"
    r"|cent(er|re)|site|strat(um|a)|pop(ulation)?|ancestry|ethnicity|(pc|cov|covar|covariate)\d+"
)
_SAMPLE_KEYS = {name_key(name) for name in (*FAMILY_NAMES, *SAMPLE_NAMES, *PHENOTYPE_NAMES, "")}


def describes_samples(name: str) -> bool:
    """Tell whether a column's name shows that it is no SNP, even if it holds 0, 1 and 2."""
    key = name_key(name)
    return key in _SAMPLE_KEYS or _COVARIATE.fullmatch(key) is not None
