#include "server/page_source.h"

enum {
    LARGEST_SOURCE = 8 << 20
};

SourceReader *page_source_reader_new(SourceOptions options)
{
    return source_reader_new(
        (SourceOptions){options.roots, .database = options.database, .takes_only_roots = true});
}

const SourceFile *page_source_find(SourceReader *reader, const char *input, const SourceLocation *location)
{
    const SourceFile *file = source_reader_find(reader, input, location);
    return file->status == SOURCE_FOUND && file->text.length <= LARGEST_SOURCE ? file : NULL;
}

json_t *json_of_source_caveats(const SourceFile *file)
{
    return json_pack("{sb sb}", "isNewer", file->is_newer, "isGuess", file->is_guess);
}
