"""What all groups of config keys share."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, value: Any) -> Any:
        if isinstance(value, dict):
            keys = {field.alias or name for name, field in cls.model_fields.items()}
            return {str(k): v for k, v in value.items() if v is not None or k not in keys}
        return {} if value is None else value

    def written(self) -> dict[str, Any]:
        """The keys that the user set."""
        return self.model_dump(mode="json", exclude_unset=True)
