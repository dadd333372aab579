data {
  int<lower=1> J;
}
parameters {
  ordered[J] m;
}
model {
  m[1] ~ normal(1, 3);
  m[2] ~ normal(0, 0.5);
}
