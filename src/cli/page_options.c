#include "cli/page_options.h"

#include "cli/messages.h"
#include "server/page.h"

bool can_make_page(const Invocation *invocation)
{
    if (page_is_built())
        return true;
    print_error("'%s' needs the page, and this ptxstat was built without Node.js or with -DPTXSTAT_WEB=OFF",
                invocation->command->name);
    print_note("install Node.js 12 and npm 7 or later ones, and build again with -DPTXSTAT_WEB=ON");
    return false;
}
