// outcomes: y 5
data {
  int<lower=0> N;
  vector<lower=0>[N] se;
  vector[N] y;
}
parameters {
  real a;
  vector[N] e;
}
model {
  a ~ normal(0, 1);  // prior
  for (i in 1:N) {
    e[i] ~ normal(a, 1);
    y[i] ~ normal(e[i], se[i]);
  }
}
