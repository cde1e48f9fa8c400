"""Turns fitted models into bytes and back, as typed data: loading one runs no code from it."""

import io
from typing import Any, TypeVar

import msgspec
import numpy as np
import pandas as pd

from stages.spec.errors import FairAskError

T = TypeVar("T")


def pack(model: msgspec.Struct) -> bytes:
    return msgspec.msgpack.encode(model, enc_hook=_encode)


def unpack(packed: bytes, kind: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(packed, type=kind, dec_hook=_decode)
    except (msgspec.DecodeError, OSError, ValueError) as error:
        raise FairAskError(
            "The saved model is damaged or from another version. Run the pipeline to rebuild it."
        ) from error


def _encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    buffer = io.BytesIO()
    if isinstance(value, pd.DataFrame):
        value.to_parquet(buffer, index=False)
    else:
        np.save(buffer, value, allow_pickle=False)
    return buffer.getbuffer()


def _decode(kind: type, value: bytes) -> Any:
    if kind is pd.DataFrame:
        return pd.read_parquet(io.BytesIO(value))
    return np.load(io.BytesIO(value), allow_pickle=False)
