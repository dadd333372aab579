parameters {
  real<lower=0, upper=1> first;
  real<lower=0, upper=1 - first> second;
}
model {
  second ~ uniform(0, 1 - first);
}
