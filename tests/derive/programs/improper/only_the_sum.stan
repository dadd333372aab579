parameters {
  real first;  // no prior draws: whose prior is improper
  real second;
}
model {
  first + second ~ normal(0, 1);
}
