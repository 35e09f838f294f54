"""The verdict on each processed scan."""

from typing import Any

import pandas as pd

from cogcast.errors import StudyError
from cogcast.sources.selection import general


def judge(scans: pd.DataFrame, records: dict[str, dict[str, Any]]) -> pd.DataFrame:
    """Each scan's `status` and `reason`, with its quality figures."""
    rows = [
        {"status": "failed" if record["failure"] else "ok", "reason": record["failure"], **record["quality"]}
        for record in map(records.__getitem__, scans["scan_id"])
    ]
    verdicts = pd.DataFrame(rows, scans.index, None if rows else ["status", "reason"])
    return scans[["scan_id", "participant_id", "modality"]].join(verdicts.astype({"status": "str", "reason": "str"}))


def stop_if_many_failed(verdicts: pd.DataFrame, max_share: float) -> None:
    """Many failures point at the download or the machine, and would leave a biased cohort."""
    for modality, scans in verdicts.groupby("modality"):
        reasons = general(scans.loc[scans["status"] == "failed", "reason"])
        if len(reasons) > max(2, max_share * len(scans)):
            causes = "".join(f"\n  {count} x {cause}" for cause, count in reasons.value_counts().head(5).items())
            raise StudyError(
                f"{len(reasons)} of {len(scans)} {modality} scans failed:{causes}\n"
                "Mend the cause, or raise imaging.max_failed_share to go on without them."
            )
