/* Marks that tell ModFold which data is secret. The manual's page secrets.md
 * describes them.
 *
 *   void sign(uint8_t *signature, MODFOLD_SECRET const uint8_t key[32]);
 *
 * A file that includes this header does not compile without the plugin. To
 * build it with no promise of constant time, define MODFOLD_UNCHECKED. */

#ifndef MODFOLD_H
#define MODFOLD_H

#include <stddef.h>

#ifdef MODFOLD_UNCHECKED

#define MODFOLD_SECRET
#define MODFOLD_PUBLIC
#define modfold_declassify(x) (x)
#define modfold_declassify_memory(p, size) ((void)(p), (void)(size))

#elif !defined(__clang__)

#error "modfold.h needs Clang with the ModFold plugin, or MODFOLD_UNCHECKED"

#else

#define MODFOLD_SECRET __attribute__((annotate("modfold.secret")))
#define MODFOLD_PUBLIC __attribute__((annotate("modfold.public")))

/* The plugin's front end hands over the file's marks on this function, and its
 * passes remove it. */
extern void modfold_h_needs_the_plugin(void);
__attribute__((used, annotate("modfold.marks"))) static void
modfold_file_has_marks(void) {
  modfold_h_needs_the_plugin();
}

/* The front end empties this line, which must follow that function. A test of a
 * macro would not do, since ccache and -save-temps preprocess in a step of its
 * own. */
__asm__(".error \"modfold.h needs -fplugin=libModFold.so, or "
        "MODFOLD_UNCHECKED\"");

#ifdef __cplusplus
extern "C" {
#endif

/* The plugin removes the calls. */
__attribute__((nothrow)) void modfold_make_public(const void *, size_t);

/* A run-time checker defines this, to be told of what is declassified. */
#ifdef MODFOLD_TELL_CHECKER
__attribute__((nothrow)) void modfold_tell_checker(MODFOLD_SECRET const void *,
                                                   size_t);
#else
#define modfold_tell_checker(p, size) ((void)0)
#endif

#ifdef __cplusplus
}
#endif

/* Makes the size bytes at p public. */
#define modfold_declassify_memory(p, size)                                     \
  __extension__({                                                              \
    const void *modfold_start = (p);                                           \
    size_t modfold_size = (size);                                              \
    modfold_tell_checker(modfold_start, modfold_size);                         \
    modfold_make_public(modfold_start, modfold_size);                          \
  })

#ifdef __cplusplus

/* x as a public value. */
extern "C++" {
template <typename T> static T modfold_declassify(T x) {
  modfold_declassify_memory(&x, sizeof x);
  return x;
}
}

#else

/* The comma drops const, which would let the compiler reuse the old value. */
#define modfold_declassify(x)                                                  \
  __extension__({                                                              \
    __auto_type modfold_value = ((void)0, (x));                                \
    modfold_declassify_memory(&modfold_value, sizeof modfold_value);           \
    modfold_value;                                                             \
  })

#endif
#endif
#endif
