-- A plan's deadline and a trip's facts become values. Until now they were only in its steps.
UPDATE plans SET detail = json_set(
    json_remove(detail, '$.destination'),
    '$.deadline', (
        SELECT max(json_extract(value, '$.due')) FROM json_each(detail, '$.steps')
        WHERE json_extract(detail, '$.steps[#-1].due') IS NOT NULL -- Only the last stage is due on the deadline.
    )
) WHERE json_extract(detail, '$.destination') = '';

CREATE TEMP TABLE old_trips AS
SELECT
    plans.id,
    json_extract(detail, '$.destination') AS place,
    json_array(json_object(
        'place', json_extract(detail, '$.destination'),
        'days', coalesce(max(json_extract(value, '$.arguments.days')), 5)
    )) AS stops,
    coalesce(max(json_extract(value, '$.arguments.start')), date('now', '+42 days')) AS start,
    coalesce(max(json_extract(value, '$.arguments.origin')), '') AS origin,
    coalesce(max(json_extract(value, '$.arguments.travellers')), 1) AS travellers,
    coalesce(max(json_extract(value, '$.arguments.limit')), 0) AS budget,
    coalesce(max(json_extract(value, '$.arguments.currency')), '') AS currency,
    iif(
        max(json_extract(value, '$.arguments.interests')) <> '',
        json_array(max(json_extract(value, '$.arguments.interests'))),
        '[]'
    ) AS tastes,
    json_extract(detail, '$.assumptions') AS assumptions
FROM plans, json_each(detail, '$.steps')
WHERE json_extract(detail, '$.destination') <> '' AND json_extract(value, '$.tool') LIKE 'trip%'
GROUP BY plans.id;

UPDATE plans SET detail = json_set(
    json_remove(detail, '$.destination'),
    '$.trip', json_object(
        'stops', json(stops), 'start', start, 'origin', origin, 'travellers', travellers,
        'budget', budget, 'currency', currency, 'tastes', json(tastes),
        'assumed', json((
            SELECT json_group_array(column1) FROM (VALUES
                ('start', 'No exact dates', '未给出具体日期'),
                ('days', 'It lasts', '假定行程为'),
                ('travellers', 'One person travels', '假定一人出行')
            ) WHERE instr(assumptions, column2) OR instr(assumptions, column3)
        ))
    ),
    '$.steps', json((
        SELECT json_group_array(json_patch(value, iif(
            json_extract(value, '$.tool') LIKE 'trip%',
            json_object('arguments', json_object('interests', NULL, 'days', NULL, 'guide', NULL,
                'destination', iif(json_extract(value, '$.tool') = 'trip_guide', place, NULL),
                'stops', json(iif(json_extract(value, '$.tool') = 'trip_guide', NULL, stops)),
                'tastes', json(iif(json_extract(value, '$.tool') = 'trip_days', tastes, NULL)),
                'limit', iif(json_extract(value, '$.tool') = 'trip_budget', budget, NULL),
                'currency', iif(json_extract(value, '$.tool') = 'trip_budget', currency, NULL),
                'guides', json(iif(
                    json_extract(value, '$.arguments.guide') IS NULL,
                    NULL,
                    json_object(place, json_extract(value, '$.arguments.guide'))
                ))
            )),
            '{}'
        ))) FROM json_each(detail, '$.steps')
    ))
) FROM old_trips WHERE old_trips.id = plans.id;

DROP TABLE old_trips;
