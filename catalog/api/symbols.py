"""The API's history of an upstream name."""

from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BooleanField, CharField, ChoiceField, ListField
from rest_framework.views import APIView

from catalog.api.base import object_schema, refuse_parameters
from catalog.api.serializers import Shape
from catalog.domain import limits
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Upstream
from catalog.queries.releases.timeline import Stage, name_history
from catalog.queries.symbols import current_index


class SpanSerializer(Shape):
    first = CharField(help_text="The first of some consecutive indexed releases that agree on the name.")
    last = CharField(help_text="The last of them.")
    exists = BooleanField(allow_null=True, help_text="Null where it cannot be known.")
    params = ListField(
        child=CharField(),
        allow_null=True,
        help_text="As declared, with `self`. Null for what is no function.",
    )
    signature = CharField(
        allow_null=True, allow_blank=True, help_text="With kinds, and `=` for a default: `a, *, b=`."
    )
    differences = ListField(child=CharField(), help_text="Against the last span that had the name.")
    former_keywords = ListField(child=CharField(), help_text="Those that a decorator still accepts.")


class BodyChangeSerializer(Shape):
    release = CharField(help_text="The function's body differs here from that in `previous`.")
    previous = CharField(help_text="The indexed release before it.")
    url = CharField(allow_null=True, help_text="Upstream's comparison of the two.")


class SymbolSerializer(Shape):
    name = CharField(help_text="As asked. A registry's item has the history of its registry.")
    spans = SpanSerializer(many=True, help_text="Every indexed release, in version order.")
    upstream = ChoiceField([word.value for word in Upstream], help_text="Its status in the newest release.")
    since = CharField(allow_null=True, help_text="The release that removed it.")
    kind = CharField(allow_null=True, help_text="`module`, `class`, `function`, `property` or `attribute`.")
    canonical = CharField(allow_null=True, help_text="Where the newest release that has it defines it.")
    decorators = ListField(child=CharField(), help_text="Those that may change what it accepts.")
    elsewhere = ListField(
        child=CharField(), help_text="For a removed name, where the newest release has one like it."
    )
    inheritors = ListField(
        child=CharField(), help_text="For a class's member, the subclasses that get it from there."
    )
    body_changes = BodyChangeSerializer(many=True, help_text="For a function, oldest first.")


class SymbolView(APIView):
    """The history of any upstream name. 404 if no indexed release has it."""

    @object_schema("symbol", SymbolSerializer)
    def get(self, request: Request, name: str) -> Response:
        refuse_parameters(request)
        if len(name) > limits.NAME_LENGTH or not (history := name_history(current_index(), name)).is_known:
            raise NotFound("No indexed release has this name.")
        return Response(
            {
                "name": name,
                "spans": list(map(_span, history.stages)),
                "upstream": history.status.value,
                "since": history.since or None,
                "kind": history.symbol.kind,
                "canonical": history.symbol.canonical,
                "decorators": history.symbol.decorators,
                "elsewhere": history.elsewhere,
                "inheritors": history.inheritors,
                "body_changes": [
                    {"release": each.release, "previous": each.previous, "url": each.url}
                    for each in history.body_changes
                ],
            }
        )


def _span(stage: Stage) -> Json:
    span, signature = stage.span, stage.span.signature
    return {
        "first": span.first,
        "last": span.last,
        "exists": span.exists,
        "params": signature and signature.labels,
        "signature": signature and str(signature),
        "differences": list(map(str, stage.differences)),
        "former_keywords": list(span.keywords),
    }
