-- Each kind of matrix multiply, by library
-- :basis=NULL ptx or sass, to count only that. Otherwise a function's PTX counts or, if it has none, its machine code
-- :target=NULL Only this target, such as sm_90
-- :source=NULL Only the sources that hold this text or glob, such as cudnn
-- :label=NULL Only this label
-- A library's modules are its path, # and a number.
WITH multiplies AS (
    SELECT 'ptx' AS basis, NULL AS opcode, * FROM tensor_ops WHERE coalesce(:basis, 'ptx') = 'ptx'
    UNION ALL
    SELECT 'sass', opcode, function_id, family, shape, a, b, accumulator, sparse, count, flops, loop_depth
    FROM sass_tensor_ops WHERE coalesce(:basis, 'sass') = 'sass'
)
SELECT family, shape, a, b, accumulator, sparse, count(*) AS functions, sum(count) AS instructions,
       CASE WHEN rtrim(source, '0123456789') GLOB '*#' THEN rtrim(rtrim(source, '0123456789'), '#') ELSE source END
       AS library, basis, opcode
FROM multiplies t CROSS JOIN functions f ON f.id = t.function_id
WHERE basis = coalesce(:basis, CASE WHEN f.instructions IS NULL THEN 'sass' ELSE 'ptx' END)
  AND (:target IS NULL OR target = :target) AND (:source IS NULL OR source GLOB '*' || :source || '*')
  AND (:label IS NULL OR label = :label)
GROUP BY library, basis, family, shape, a, b, accumulator, sparse, opcode
ORDER BY library, basis, sum(count) DESC, family, shape, a, b, accumulator, sparse, opcode;
