parameters {
  real first;
  real<lower=0> second;
}
model {
  {
    first, second
  }
  ~ normal(1, 2);
}
