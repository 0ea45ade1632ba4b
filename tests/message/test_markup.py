"""HTML is read as a browser shows it."""

import pytest

from hamsift import limits
from hamsift.message import read


def page(html):
    return read(b"Content-Type: text/html; charset=utf-8\n\n" + html.encode())


def seen(html):
    return " ".join(page(html).text.split())


@pytest.mark.parametrize(
    "style",
    [
        "display:none",
        "color:red; DISPLAY : None !important",
        "display:block;display:none",
        "visibility:hidden",
        "font-size:0",
        "font-size:1px",
        "font-size:.01em",
        "font:0/0 a",
        "opacity:0.0",
        "max-height:0;overflow:hidden",
        "width:0;overflow:hidden",
        "max-height:1px;height:auto;overflow:hidden",
        "position:absolute;left:-9999px",
        "/* a */display:/**/none",
        "font-size:.05rem",
        "color:#12345600",
        "color:#FFF",
        "color:#fefefe",
        "color:transparent",
        "color:rgba(1, 2, 3, 0)",
        "color:rgb(0, 0, 255);background:blue",
        "color:rgb(255 255 255)",
        "color:rgb(0 0 0 / 1%)",
        "color:hsl(0, 0%, 100%)",
        "opacity:1%",
        "filter:opacity(0)",
        "transform:scale(0)",
        "transform:translateX(-9999px)",
        "clip-path:inset(100%)",
        "position:absolute;clip:rect(0 0 0 0)",
        "position:relative;left:-200em",
        "position:absolute;right:9999px",
        "margin-left:-5000px;margin-top:0",
        "text-indent:-9999px",
        "height:0;overflow-y:hidden",
        "text-indent:100%;white-space:nowrap;overflow:hidden",
        "margin:0 0 0 -9999px",
        "content-visibility:hidden",
        "-webkit-text-fill-color:transparent",
    ],
)
def test_styles_that_hide(style):
    message = page(f'ca<div style="{style}"><b>filler</b></div>')
    assert message.text == "ca"
    assert "trick:hidden-text" in message.structure.split()
    assert seen(f'<style>/* a */ .x, #y {{{style}}}</style><p class="w x">no<p id=y>no<p>a') == "a"


@pytest.mark.parametrize(
    "html",
    [
        "<p hidden>filler</p>shown",
        "<template>filler</template>shown",
        "<title>filler</title>shown",
        "<font color=white>filler</font>shown",
        "<table bgcolor=000000><tr><td><font color=black>filler</font></table>shown",
        "<i class=x>filler</i>shown<style>.x{display:none}</style>",
        "<style>b{display:none}</style><b>filler</b>shown",
        "<div style='display:none'><p style='display:block'>filler</div>shown",
        "<div style='font-size:0'><p style='font-size:2em'>filler</div>shown",
        "<div hidden><table><td></div>filler</table></div>shown",
        "<style>B.x{display:none}</style><b class=x>filler</b><i class=x>shown",
        "<p style='display:&#110;one'>filler</p>shown",
        "<div style='margin-left:-9999px'><p style='margin:0'>filler</div>shown",
        "<h1 hidden>filler</h2>shown",
        "s<span style='font-size:0'> </span>ho<i hidden>a b</i>wn",
        "<!--[if IE]>filler<![endif]--><!--[if !mso]>filler<![endif]-->shown",
        "<!--[if mso]><xml><o:Dots>96</o:Dots></xml><p hidden>filler</p><![endif]-->shown",
        "sh<b style='display:inline-block;width:0;overflow:hidden'>a b</b>own",
        "<style>.a .b{display:none}</style><div class=a><p><i class=b>filler</i></div>shown",
        "<style>body #a>p.b.c{opacity:0}</style><div id=a><p class='c b'>filler<p class=b>shown",
        "<div class=a><style>.a p{color:#fff}</style><p>filler</div><p>shown",
        "<style>@media screen{.x{display:none}}</style><p class=x>filler</p>shown",
        "<style media='all'>.x{display:none}</style><p class=x>filler</p>shown",
    ],
)
def test_other_ways_to_hide(html):
    assert seen(html) == "shown"


@pytest.mark.parametrize(
    "html",
    [
        # Layouts that hide a wrapper and show what is in it.
        "<div style='font-size:0'><div style='font-size:14px'>shown",
        "<div style='font-size:0'><font size=2>shown",
        "<div style='font-size:0'><table><td>shown",
        "<div style='visibility:hidden'><p style='visibility:visible'>shown",
        "<style>.wrap > p:first-child{font-size:1rem}</style><div style='font-size:0'><p>shown",
        "<div style='height:0'>shown",
        "<div style='height:0;overflow:hidden;padding-bottom:50%'>shown",
        "<div style='height:0;overflow:hidden;min-height:5em'>shown",
        "<div style='max-height:0;overflow:hidden;max-height:none'>shown",
        "<div style='opacity:0;animation:appear 1s forwards'>shown",
        "<div style='left:-9999px'>shown",
        "<div style='text-indent:-9999px'>filler<b><br></b>shown",
        "<div style='text-indent:-9999px'><p style='text-indent:0'>shown",
        "<div style='margin-left:-9999px'><p style='margin-left:9999px'>shown",
        "<div style='margin-left:-9999px'><p style='position:absolute;left:0'>shown",
        "<span style='text-indent:-9999px;transform:scale(0);width:0;overflow:hidden'>shown",
        "<div style='transform:scale(0.9);clip:rect(0,0,0,0);clip-path:inset(5%)'>shown",
        "<!--[if gte mso 9]><p>shown<![endif]-->",
        "<xml>shown",
        "<p style='margin-left:-9999px;margin:0'>shown",
        "<p style='position:absolute;left:-9999px;left:0'>shown",
        "<p style='transform:translate(-9999px);transform:scale(1)'>shown",
        "<p style='transform:scale(0);transform:scale(1)'>shown",
        "<style>p{margin-left:-9999px}</style><p style='margin-left:0'>shown",
        "<p style='text-indent:100%;overflow:hidden;margin:0 -9999px 0 0'>shown",
        # Rules that need not apply, or that lose.
        "<style>@media (max-width:600px){.x{display:none}}</style><p class=x>shown",
        "<style>.other .x{display:none}</style><p class=x>shown",
        "<style>.a>.x{display:none}</style><div class=a><b><p class=x>shown",
        "<style>.a .x{display:none}</style><div class=a></div><p class=x>shown",
        "<style>.x .x{display:none}</style><p class=x>shown",
        "<style>.a.x{display:none}</style><div class=a><p class=x>shown",
        "<style>.a:hover .x{display:none}</style><div class=a><p class=x>shown",
        "<style>table>tr{display:none}</style><table><tr><td>shown",
        "<style>@media screen{@media print{.x{display:none}}}</style><p class=x>shown",
        "<style>.x{display:none}</style><p class=x style='display:block'>shown",
        "<style>.x{display:block!important}</style><p class=x style='display:none'>shown",
        "<style>.x{display:none}@media all{.x{display:block}}</style><p class=x>shown",
        "<style>" + "a{color:red}" * 11_000 + "p{display:block!important}</style><p hidden>shown",
        "<style media='(max-width:480px)'>.x{display:none}</style><p class=x>shown",
        "<style>p{color:#333!important}</style><p style='color:#fff'>shown",
        "<p style='color:#333!important;color:#fff'>shown",
        "<p style='color:#333' style='display:none'>shown",
        # White on something else, or on what cannot be known.
        "<table><tr bgcolor=navy><td><font color=white>shown",
        "<table><td background=a.png><font color=white>shown",
        "<div style='background:url(a.png);color:#fff'>shown",
        "<div style='position:absolute;color:#fff'>shown",
        "<style>.a td{background:#000}</style><table><td style='color:#fff'>shown",
        "<style>html{background:#000}</style><body><font color=white>shown",
        "<style>body{background:#000}</style><font color=white>shown",
        "<div style='/* dark */background:#000;color:#fff'>shown",
        "<div style='background:red;background-clip:text;color:transparent'>shown",
        "<font color=white><a href=x>shown",
        "<b><div style='background:#000'></b><font color=white>shown",
        "<center><body bgcolor=black></center><font color=white>shown",
        # End tags that browsers supply.
        "<p hidden>filler<p>shown",
        "<p hidden>filler<div>shown",
        "<ul><li hidden>filler<li>shown",
        "<table><tr><td hidden>filler<th>shown",
        "<table><tr hidden><td>filler<tr><td>shown",
        "<div><span hidden>filler</div>shown",
        "<img hidden><br style='display:none'>shown",
        "<td hidden>shown",
        "<table hidden>shown",
        "<head><title/>shown",
        "<!-->shown",
        "<!-- a --!>shown",
        "<style>a</STYLE >shown",
        "<div style='font-size:0'>" + "<b>" * limits.HTML_DEPTH + "<p style='font-size:9px'>shown",
        "".join(f"<x{n} y{n}></x{n}>" for n in range(600)) + "<script>a</script>shown",
    ],
    ids=lambda html: html[:70],
)
def test_what_a_reader_sees_is_never_hidden(html):
    assert seen(html) == "shown"


@pytest.mark.parametrize(
    "html",
    [
        "one<font color=white> </font>two",
        "one<font color=white> filler </font>two",
        "one<font color=white><br></font>two",
        "<div style='font-size:0'><b style='font-size:9px'>one</b> <b style='font-size:9px'>two",
    ],
)
def test_a_gap_that_shows_parts_words(html):
    assert seen(html) == "one two"


def test_hidden_spacers_are_no_trick():
    assert "trick" not in page("a<div style='font-size:0'>&nbsp;&#160;</div>").structure


@pytest.mark.parametrize(("words", "is_trick"), [(10, False), (100, True)])
def test_a_preview_line_is_no_trick_unless_it_is_long(words, is_trick):
    message = page(f"&nbsp;<div style='display:none'>{'news ' * words}</div>shown")
    assert (message.text, "trick" in message.structure) == ("shown", is_trick)


def test_references():
    html = "&lt;b&gt; &eacute;&euro; &copy2 &#x41&#66; &#150; &#0;&#9999999999; &nosuch; R&D &#"
    assert seen(html) == "<b> é€ ©2 AB – \ufffd\ufffd &nosuch; R&D &#"


def test_links_and_names():
    message = page("<A HREF=' http://a.example/?x&amp;y&copy=1'>a</A><a href=b><img src = c.png>")
    assert message.links == ["http://a.example/?x&y&copy=1", "b", "c.png"]
    assert message.structure == "text/html utf-8 a a.href img img.src"
