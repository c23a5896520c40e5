# Turns the ```cpp blocks of one Markdown page into one C++ file, keeping the page's line numbers.
#
# A block that declares something at file scope (main, a template, a type, a namespace) is put
# there. The other blocks become nested scopes of one function, so that each can use the variables
# of those before it.

/^```cpp/ { inside = 1; at_file_scope = 0; block = "#line " (FNR + 1) " \"" FILENAME "\"\n"; next }

inside && /^```/ {
  inside = 0
  if (at_file_scope) {
    sub(/int main\(/, "int main_" FNR "(", block)
    declarations = declarations block
  } else {
    statements = statements "{\n" block
    closings = closings "}"
  }
}

inside {
  if (/^#include/) { includes = includes $0 "\n"; $0 = "" }
  if (/^(int main\(|template|struct|class|namespace)/) at_file_scope = 1
  block = block $0 "\n"
}

END {
  if (declarations statements == "") exit
  printf "#include <covey/covey.hpp>\n%s%s", includes, declarations
  printf "void page() {\n%s%s}\n", statements, closings
}
