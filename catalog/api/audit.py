"""The API's audit of a pasted text."""

from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_variables
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BooleanField, CharField, ChoiceField, IntegerField, ListField
from rest_framework.views import APIView

from catalog.api.base import BAD_REQUEST, refuse_parameters
from catalog.api.serializers import Shape
from catalog.audit.findings import FindingKind, Severity
from catalog.domain.errors import InputError
from catalog.formats.pastes.size import PasteTooLarge, check_request
from catalog.queries.auditing.answers import answer
from catalog.queries.auditing.objects import to_json
from catalog.queries.auditing.questions import from_paste, narrowed, read_limited
from catalog.queries.auditing.scan_store import current_scan_store
from catalog.queries.symbols import current_index

_TOO_LARGE = OpenApiResponse(OpenApiTypes.OBJECT, "The text is beyond the size limit.")


class AuditRequestSerializer(Shape):
    text = CharField(help_text="A listing, lock file, config, traceback or question. It is never stored.")
    architecture = CharField(
        required=False,
        allow_blank=True,
        help_text="Narrow to this model: a Hub id or URL, an everyday name, an architecture or a family.",
    )


class AuditedPackageSerializer(Shape):
    name = CharField(help_text="Normalised, as pip compares names.")
    version = CharField(allow_null=True, help_text="As given. Null for a range, a URL or a bare name.")
    checked = BooleanField(help_text="False where there is no scan of it.")
    checked_as = CharField(
        allow_null=True,
        help_text="The indexed release that was used. Null if none is of the same minor version.",
    )


class ReleaseRunSerializer(Shape):
    first = CharField(help_text="The first of some consecutive indexed releases.")
    last = CharField(help_text="The last of them.")


class FindingSerializer(Shape):
    kind = ChoiceField([each.value for each in FindingKind], help_text="What is wrong.")
    severity = ChoiceField(
        [each.value for each in Severity], help_text="An error raises when that code runs."
    )
    package = CharField(help_text="The package whose code it is.")
    version = CharField(allow_null=True, help_text="Its release, as checked.")
    path = CharField(allow_null=True, help_text="Inside the package. Null for `outside-range`.")
    line = IntegerField(allow_null=True, help_text="Null for `outside-range`.")
    target = CharField(
        allow_null=True, help_text="The patch's target, or the imported name. Null for neither."
    )
    message = CharField(help_text="What will happen, when, and how to avoid it.")
    transformers = CharField(help_text="The release that it was checked against.")
    cause = CharField(help_text="The name that went or changed. Findings with one cause share it.")
    families = ListField(child=CharField(), help_text="The families that it is limited to. Empty: any model.")
    not_found_with = ReleaseRunSerializer(
        many=True, help_text="The upstream releases with which the problem does not arise."
    )
    fixed_in = CharField(allow_null=True, help_text="The later indexed release of the package that mends it.")
    name = CharField(allow_null=True, help_text="The attribute, keyword or import at fault.")
    names = ListField(child=CharField(), help_text="All of them, where several keywords are.")
    by_default = BooleanField(
        help_text="False if only an option that is off by default, other hardware or unused code reaches it."
    )
    only = CharField(allow_null=True, help_text="What it takes then, as in `on Ascend`.")
    feature = CharField(allow_null=True, help_text="The id of the feature that its patch belongs to.")


class NameSpanSerializer(ReleaseRunSerializer):
    exists = BooleanField(allow_null=True, help_text="Null where it cannot be known.")


class SuspectPatchSerializer(Shape):
    id = CharField(help_text="The patch's id.")
    repository = CharField(help_text="As `owner/name`.")
    target = CharField(allow_null=True, help_text="Null if it is unresolved.")
    releases = ListField(child=CharField(), help_text="For a TypeError, the releases that can raise it.")


class ErrorNameSerializer(Shape):
    name = CharField(help_text="An upstream name, or a replacement's.")
    summary = CharField(help_text="Its history and who patches it, in words.")
    spans = NameSpanSerializer(many=True, help_text="Empty for a replacement.")
    patches = SuspectPatchSerializer(
        many=True, help_text="The patches on it, or with a replacement of that name."
    )


class DiagnosisSerializer(Shape):
    package = CharField(allow_null=True, help_text="Whose code fails, or else was running.")
    version = CharField(allow_null=True, help_text="Its version, if the text gave it.")
    text = CharField(
        help_text="The line, upstream's change and the mending release, or that they are unknown."
    )


class WayOutSerializer(Shape):
    pins = ListField(child=CharField(), help_text="Only what changes, as `name==version`.")
    text = CharField(help_text="The change and its outcome, in words.")
    command = CharField(help_text="The line that makes the change.")
    error_count = IntegerField(
        help_text="The errors that arise by default in the audit of the changed stack."
    )


class ConfiguredFeatureSerializer(Shape):
    id = CharField(help_text="The feature's id.")
    on = BooleanField(allow_null=True, help_text="Null where the config does not tell.")
    key = CharField(help_text="The switch that decides it.")
    reason = CharField(help_text="Why, in words.")


class AuditSerializer(Shape):
    verdict = CharField(help_text="The answer in one sentence for each combination of versions.")
    diagnosis = DiagnosisSerializer(allow_null=True, help_text="For a pasted crash. Otherwise null.")
    advice = WayOutSerializer(many=True, help_text="Up to three ways out, the smallest change first.")
    features = ConfiguredFeatureSerializer(
        many=True, help_text="For a training config: what it turns on and off."
    )
    packages = AuditedPackageSerializer(many=True, help_text="Every package that the text names.")
    findings = FindingSerializer(many=True, help_text="Gravest first, and grouped by cause.")
    nearest_clean = ListField(
        child=CharField(allow_null=True),
        help_text="For each combination, the nearest declared release of transformers with no known error.",
    )
    names = ErrorNameSerializer(many=True, help_text="The known names in an error or a traceback.")
    architecture = CharField(allow_null=True, help_text="What the audit was narrowed to.")
    family = CharField(allow_null=True, help_text="That model's family.")
    patched_by = ListField(child=CharField(), help_text="The repositories that patch that family.")
    remarks = ListField(child=CharField(), help_text="What was assumed, and what more is needed.")
    unchecked = ListField(child=CharField(), help_text="What was not checked.")
    command = CharField(help_text="What gives the answer for the exact versions.")
    link = CharField(help_text="The same answer as a page. It holds only recognised names and versions.")


class AuditView(APIView):
    """Audit the stack that `text` describes, from the catalog alone. Nothing is downloaded or stored."""

    @extend_schema(
        operation_id="audit",
        summary="Audit a stack",
        request=AuditRequestSerializer,
        responses={200: AuditSerializer, 400: BAD_REQUEST, 413: _TOO_LARGE},
    )
    @method_decorator(sensitive_variables())
    def post(self, request: Request) -> Response:
        refuse_parameters(request)
        store, index = current_scan_store(), current_index()
        try:
            check_request(request.META.get("CONTENT_LENGTH"))
            asked = _validated(request)
            paste = read_limited(asked["text"], store, index)
            question = narrowed(from_paste(paste, store, index), asked.get("architecture", ""), index)
        except PasteTooLarge as error:
            return Response({"text": [str(error)]}, status=413)
        except InputError as error:
            raise ValidationError({"architecture": [str(error)]}) from None
        found = answer(question, store, index)
        links = {"command": found.command, "link": request.build_absolute_uri(question.link)}
        return Response(to_json(found, paste) | links)


def _validated(request: Request) -> dict[str, str]:
    try:
        asked = AuditRequestSerializer(data=request.data)
    except RecursionError:
        raise ParseError("The JSON is nested too deeply.") from None
    asked.is_valid(raise_exception=True)
    if unknown := set(request.data) - set(asked.fields):
        raise ValidationError({ascii(name[:70])[1:-1]: ["Unknown field."] for name in unknown})
    return dict(asked.validated_data)
