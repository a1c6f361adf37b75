-- Each opcode's share of the instructions in PTX, and in machine code
-- :basis=NULL ptx or sass, to count only that. Otherwise a function's PTX counts or, if it has none, its machine code
-- :target=NULL Only this target, such as sm_90
-- :source=NULL Only the sources that hold this text or glob, such as cudnn
-- :label=NULL Only this label
WITH chosen AS (
    SELECT id FROM modules
    WHERE (:target IS NULL OR target = :target) AND (:source IS NULL OR source GLOB '*' || :source || '*')
      AND (:label IS NULL OR label = :label)
), counted AS (
    SELECT 'ptx' AS basis, opcode, sum(count) AS instructions
    FROM chosen CROSS JOIN module_opcodes ON module_id = id
    WHERE coalesce(:basis, 'ptx') = 'ptx'
    GROUP BY opcode
    UNION ALL
    SELECT 'sass', opcode, sum(CASE WHEN :basis IS NULL THEN count_without_ptx ELSE count END)
    FROM chosen CROSS JOIN module_sass_opcodes ON module_id = id
    WHERE coalesce(:basis, 'sass') = 'sass'
    GROUP BY opcode
)
SELECT opcode, instructions, round(100.0 * instructions / sum(instructions) OVER (PARTITION BY basis), 2) AS percent,
       basis
FROM counted
WHERE instructions > 0
ORDER BY basis, instructions DESC, opcode;
