#include "report/html.h"

static const char style[] =
#include "predictor/report/page.css.inc"
    ;

void html_begin(buffer *page, const char *title)
{
    buffer_printf(
        page,
        "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
        "<meta name=viewport content='width=device-width'>\n"
        "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        "<style>\n%s</style>\n",
        style);
    html_element(page, "title", title);
    html_element(page, "h1", title);
}

void html_text(buffer *page, const char *text)
{
    for (; *text; text++)
        if (strchr("<>&\"'", *text))
            buffer_printf(page, "&#%d;", *text);
        else
            buffer_add(page, text, 1);
}

void html_element(buffer *page, const char *tag, const char *text)
{
    buffer_printf(page, "<%s>", tag);
    html_text(page, text);
    buffer_printf(page, "</%.*s>", (int)strcspn(tag, " "), tag);
}
