"""Makes random Terraform expressions, most of them valid, over `expressions-variables.tf`."""

import random
import re

# In a form, <N> stands for a number, <S> for text, <B> for true or false, <L> for a list or a
# set, <M> for a map and <A> for any of them. Forms are apart by " | " or a line's end.
LEAVES = {
    "N": """0 | 1 | 2 | 3 | 10 | 100 | -1 | 0.07 | 0.1 | 0.29 | 2.5 | 1e2 | "3" | var.n | var.s
        var.nul | var.cfg.size | var.cfg.hc.interval | var.sizes.prod | length(var.zones)""",
    "S": r""""" | "a" | "b" | "1" | "10" | "true" | "a-b c" | " a\n" | "Ёж ß" | "/a/b/" | "<&>"
        var.env | var.nuls | var.anymap.a | var.barelist[0] | var.zones[1] | path.module""",
    "B": 'true | false | "true" | var.nulb | var.subnets[0].pub | var.nulo == null',
    "L": """[] | [1, 2] | ["b", "a", "b"] | [1, "1"] | [10, 9] | [[1], []] | [null, ""] | var.zones
        var.empty | var.barelist | var.sset | var.subnets | [true, false] | [{a = 1}, {a = "x"}]""",
    "M": """{} | {a = 1} | {a = "1", b = 2} | {b = [1]} | {a = null} | var.emap | var.anymap
        var.baremap | var.sizes | var.nulo | var.cfg | var.cfg.lb | var.subnets[1]""",
}

YAML = "yes|No|ON|y|~|010|0x1F|1e3|1_0|2001-01-01|+1|1.|'yes'|1:30|True|.5|!!str 1|a b|0b1|[n, 1]"

FORMS = {
    "N": """<N> + <N> | <N> - <N> | <N> * <N> | <N> / <N> | <N> % <N> | -<N> | (<N>) | abs(<N>)
        ceil(<N> * <N>) | floor(<N> * <N>) | ceil(<N> / <N> * <N>) | signum(<N>) | sum(<L>)
        floor(log(<N>, 2)) | pow(ceil(<N>), 2) | max(<N>, <N>) | min(<L>...) | length(<L>)
        length(<S>) | length(<M>) | parseint(<S>, 16) | tonumber(<S>) | index(<L>, <A>)""",
    "S": r"""lower(<S>) | upper(<S>) | title(<S>) | trimspace(<S>) | chomp(<S>) | trim(<S>, <S>)
        trimprefix(<S>, <S>) | trimsuffix(<S>, <S>) | join(<S>, <L>) | substr(<S>, <N>, <N>)
        replace(<S>, <S>, <S>) | replace(<S>, "/([a-z])/", "$1-") | regex("[a-z]+", <S>)
        format("%s-%03d", <S>, <N>) | format("%v%%", <A>) | format("%4s %t", <S>, <B>)
        format("%.0f", <N>) | tostring(<A>) | basename(<S>) | jsonencode(<A>) | "${<A>}"
        "x${<S>}$${y}" | "a ${~ <N> ~} b" | "%{ if <B> }a%{ else ~} b%{ endif }" | coalesce(<S>, <S>)
        "%{ for k, v in <L> ~} ${k}=${v} %{ endfor }" | cidrsubnet("10.1.2.0/16", <N>, <N>)
        (<<-T\N  a ${<S>}\N  %{ if <B> ~}\N    b\N  %{~ endif }\N  T\N) | basename(path.cwd)
        (<<-T\N  a ${<S>}\N    b\N  T\N) | (<<T\N%{ if <B> ~}\N  b\N%{ endif ~}\NT\N)
        basename(abspath(<S>)) | templatefile("a.tftpl", {a = <A>}) | file("a.json")""",
    "B": """<A> == <A> | <L> == <L> | <M> != <M> | <N> == <N> | <S> == <S> | <N> < <N> | <N> >= <N>
        <N> > <N> | <N> <= <N> | <B> && <B> | <B> || <B> | !<B> | (<B>) | can(<A>) | tobool(<S>)
        contains(<L>, <A>) | alltrue(<L>) | anytrue([<B>, <B>]) | startswith(<S>, <S>)
        endswith(<S>, <S>) | strcontains(<S>, <S>) | fileexists("a.json") | fileexists("none")""",
    "L": """[<A>] | [<S>, <N>] | [<A>, <A>] | tolist(<L>) | toset(<L>) | concat(<L>, <L>)
        reverse(<L>) | flatten([<L>, <A>]) | slice(<L>, 0, <N>) | chunklist(<L>, <N>) | range(<N>)
        range(<N>, <N>, <N>) | sort(<L>) | distinct(<L>) | compact(<L>) | coalescelist(<L>, <L>)
        setunion(<L>, <L>) | setintersection(<L>, <L>) | setsubtract(<L>, <L>) | keys(<M>)
        setproduct(<L>, <L>) | values(<M>) | split(<S>, <S>) | formatlist("%s.%s", <L>, <S>)
        regexall("([a-z])(-)?", <S>) | [for v in <L> : v if <B>] | [for k, v in <M> : [k, v]]
        (<A>)[*] | (<L>)[*].zone | (<L>).*.a""",
    "M": """{a = <A>} | {a = <S>, (<S>) = <N>} | tomap(<M>) | merge(<M>, <M>) | zipmap(<L>, <L>)
        {for v in <L> : v => <N>} | {for k, v in <M> : <S> => v...} | regex("(?P<a>.)", <S>)""",
    "A": """null | (<L>)[<N>] | (<L>).0 | (<M>)[<S>] | (<M>).a | element(<L>, <N>) | one(<L>)
        lookup(<M>, <S>, <A>) | lookup(<M>, "a") | coalesce(<A>, <A>) | try(<A>, <A>)
        try([(<M>).a], []) | jsondecode(jsonencode(<A>)) | jsondecode(<S>) | yamldecode("a: <Y>").a
        nonsensitive(sensitive(<A>)) | yamldecode("[&d {a: 1}, {a: <Y>, <<: *d}]")[1].a
        yamldecode("[&d {a: 1}, {<<: *d, a: <Y>}]")[1].a""",
}


def choices(forms: str) -> list[str]:
    return [form.strip() for form in re.split(r" \| |\n", forms)]


def expression(rng: random.Random, kind: str, depth: int) -> str:
    if kind == "Y":
        return rng.choice(YAML.split("|"))
    if kind == "A" and (depth <= 0 or rng.random() < 0.7) or rng.random() < 0.03:
        kind = rng.choice("NSBLM")
    if depth <= 0:
        return rng.choice(choices(LEAVES[kind]))
    form = rng.choice(choices(FORMS[kind])).replace(r"\N", "\n")
    if rng.random() < 0.15:
        form = f"(<B> ? <{kind}> : <{kind}>)"
    return re.sub(r"<([A-Z])>", lambda gap: expression(rng, gap[1], rng.randrange(depth)), form)


def generate(seed: int, count: int) -> list[str]:
    rng = random.Random(seed)
    return [expression(rng, rng.choice("NSBLMA"), rng.randint(1, 3)) for _ in range(count)]
