parameters {
  real first;
  real second;
}
model {
  real centre = 5;
  second ~ normal(centre + first, 1);
  centre = -5;
  first ~ normal(centre, 1);
}
